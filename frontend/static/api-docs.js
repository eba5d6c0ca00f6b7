// Without a validator, since the default one would send the schema to another site.
SwaggerUIBundle({ url: "/api/schema/", dom_id: "#api", validatorUrl: null });

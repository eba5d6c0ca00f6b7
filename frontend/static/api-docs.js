const spec = await (await fetch("/api/schema/?format=json")).json();

// Swagger UI would fill a form's optional fields with made-up values, such as a station beside an image.
for (const operation of Object.values(spec.paths).flatMap(Object.values)) {
  const form = operation.requestBody?.content["multipart/form-data"];
  if (!form) continue;
  const { properties, required = [] } = spec.components.schemas[form.schema.$ref.split("/").pop()];
  for (const [name, field] of Object.entries(properties)) {
    if (required.includes(name) || "default" in field) continue;
    if (field.type !== "array") field.example = "";
    else if (field.items.format === "binary") field.example = [];
  }
}

function withoutEmptyFields(request) {
  if (request.body instanceof FormData) {
    for (const [name, value] of [...request.body]) if (value === "") request.body.delete(name);
  }
  return request;
}

// Without a validator, since the default one would send the schema to another site.
SwaggerUIBundle({ spec, dom_id: "#api", validatorUrl: null, requestInterceptor: withoutEmptyFields });

"""The dashboard, the site's settings and its metrics. They read the other apps' tables."""

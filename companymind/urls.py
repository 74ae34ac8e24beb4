from django.urls import include, path
from drf_spectacular.views import SpectacularSwaggerSplitView

from companymind import admin, monitoring
from companymind.api import description, health

urlpatterns = [
    path("healthz", health.healthz),
    path("readyz", health.readyz),
    path("metrics", monitoring.scrape),
    path("api/v1/", include("companymind.api.urls")),
    path("api/schema", description.SchemaView.as_view(), name="schema"),
    path("api/docs", SpectacularSwaggerSplitView.as_view(), name="api-docs"),
    path("scim/v2/", include("companymind.scim.urls")),
    path("slack/", include("companymind.slack.urls")),
    path("", include("companymind.oauth")),
    path("admin/", admin.site.urls),
    path("", include("companymind.web.urls")),
]

handler400 = "companymind.web.errors.bad_request"
handler404 = "companymind.web.errors.not_found"
handler500 = "companymind.web.errors.server_error"

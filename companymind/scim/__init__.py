"""SCIM 2.0 for users and groups. scim2-models validates, filters and patches; `tenants.provisioning` acts."""

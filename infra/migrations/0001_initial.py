import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("tenant", models.CharField(max_length=32)),
                ("lane", models.CharField(max_length=20)),
                ("kind", models.CharField(max_length=40)),
                ("subjects", models.JSONField(help_text="The ids of what the job is about.")),
                ("weight", models.PositiveIntegerField(help_text="How much of a batch the job fills.")),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("running", "Running"),
                            ("waiting", "Waiting for a date"),
                            ("parked", "Parked"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("run_after", models.DateTimeField(default=django.utils.timezone.now)),
                ("lease", models.CharField(blank=True, max_length=32)),
                ("error", models.TextField(blank=True)),
                (
                    "request_id",
                    models.CharField(blank=True, help_text="The request that led to it, for the logs.", max_length=40),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["state", "lane", "tenant"], name="infra_job_state_afda31_idx"),
                    models.Index(fields=["lease"], name="infra_job_lease_9ece17_idx"),
                    models.Index(fields=["tenant", "state"], name="infra_job_tenant_0ea19d_idx"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Seat",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("tenant", models.CharField(max_length=32)),
                ("lane", models.CharField(max_length=20)),
                ("number", models.PositiveSmallIntegerField()),
                ("lease", models.CharField(blank=True, max_length=32)),
                ("leased_until", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("tenant", "lane", "number"), name="one_seat")],
            },
        ),
    ]

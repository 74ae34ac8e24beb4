import django.db.models.deletion
from django.db import migrations, models

import infra.ids
import ingestion.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tenants", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Version",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("sha256", models.CharField(max_length=64)),
                ("size", models.PositiveBigIntegerField()),
                ("given_title", models.CharField(blank=True, max_length=500)),
                ("title", models.CharField(max_length=500)),
                ("format", models.CharField(blank=True, max_length=20)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("processing", "Processing"),
                            ("ready", "Ready"),
                            ("partial", "Partial"),
                            ("failed", "Failed"),
                        ],
                        default="queued",
                        max_length=12,
                    ),
                ),
                ("is_parsed", models.BooleanField(default=False)),
                ("is_partial", models.BooleanField(default=False)),
                ("error_code", models.CharField(blank=True, max_length=40)),
                ("error_message", models.TextField(blank=True)),
                ("warnings", models.JSONField(blank=True, default=list)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("effective_at", models.DateTimeField(blank=True, null=True)),
                ("is_scheduled", models.BooleanField(default=False)),
                ("reference", models.CharField(blank=True, max_length=300)),
                (
                    "uploaded_by",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="tenants.member"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Document",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "uid",
                    models.CharField(
                        default=infra.ids.new_id, editable=False, max_length=32, unique=True, verbose_name="id"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("path", models.CharField(max_length=500)),
                (
                    "archive",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="members",
                        to="ingestion.document",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Content",
            fields=[
                (
                    "version",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="content",
                        serialize=False,
                        to="ingestion.version",
                    ),
                ),
                ("inline", models.BinaryField(null=True)),
                ("file", models.FileField(blank=True, max_length=200, upload_to=ingestion.models._stored_name)),
                ("blocks", models.BinaryField(null=True)),
                ("reading", models.JSONField(null=True)),
                ("barren", models.JSONField(null=True)),
            ],
        ),
        migrations.AddField(
            model_name="version",
            name="document",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="versions", to="ingestion.document"
            ),
        ),
        migrations.AddField(
            model_name="document",
            name="current",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="ingestion.version"
            ),
        ),
        migrations.AddField(
            model_name="document",
            name="latest",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="ingestion.version"
            ),
        ),
        migrations.AddField(
            model_name="document",
            name="organization",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="documents", to="tenants.organization"
            ),
        ),
        migrations.AddField(
            model_name="document",
            name="resource",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE, related_name="document", to="tenants.resource"
            ),
        ),
        migrations.CreateModel(
            name="ModelReading",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("chunk", models.CharField(max_length=32)),
                ("facts", models.JSONField()),
                (
                    "document",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="model_readings",
                        to="ingestion.document",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="version",
            constraint=models.UniqueConstraint(fields=("document", "number"), name="one_version_number"),
        ),
        migrations.AddIndex(
            model_name="document",
            index=models.Index(fields=["organization", "path"], name="ingestion_d_organiz_47cc66_idx"),
        ),
        migrations.AddConstraint(
            model_name="modelreading",
            constraint=models.UniqueConstraint(fields=("document", "chunk"), name="one_model_reading"),
        ),
    ]

import django.db.models.deletion
from django.db import migrations, models

import infra.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tenants", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Extraction",
            fields=[
                (
                    "resource",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="extraction",
                        serialize=False,
                        to="tenants.resource",
                    ),
                ),
                ("reading", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="Correction",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "uid",
                    models.CharField(
                        default=infra.ids.new_id, editable=False, max_length=32, unique=True, verbose_name="id"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("add", "Add"),
                            ("confirm", "Confirm"),
                            ("reject", "Reject"),
                            ("merge", "Merge"),
                            ("split", "Split"),
                        ],
                        max_length=10,
                    ),
                ),
                ("targets", models.JSONField()),
                ("note", models.TextField(blank=True)),
                (
                    "resource",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="correction", to="tenants.resource"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="NameUse",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("source", models.PositiveIntegerField()),
                ("entity", models.CharField(max_length=32)),
                ("introduces", models.BooleanField()),
                (
                    "organization",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tenants.organization"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["organization", "entity"], name="knowledge_n_organiz_707bfd_idx"),
                    models.Index(fields=["organization", "source"], name="knowledge_n_organiz_4ba986_idx"),
                ],
            },
        ),
    ]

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
            name="Change",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "uid",
                    models.CharField(
                        default=infra.ids.new_id, editable=False, max_length=32, unique=True, verbose_name="id"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("source", models.PositiveIntegerField()),
                ("is_public", models.BooleanField(default=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("version", "Version"),
                            ("deletion", "Deletion"),
                            ("upload", "Upload"),
                            ("edit", "Edit"),
                            ("date", "Date"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[("scheduled", "Scheduled"), ("in_force", "In Force"), ("overtaken", "Overtaken")],
                        default="in_force",
                        max_length=10,
                    ),
                ),
                ("document_id", models.CharField(blank=True, max_length=32)),
                ("path", models.CharField(blank=True, max_length=500)),
                ("version", models.PositiveIntegerField(null=True)),
                ("previous", models.PositiveIntegerField(null=True)),
                ("material", models.BooleanField(default=True)),
                ("summary", models.TextField()),
                ("edits", models.JSONField(default=list)),
                ("is_truncated", models.BooleanField(default=False)),
                ("facts", models.JSONField(default=list)),
                ("nodes", models.JSONField(default=list)),
                ("vendors", models.JSONField(default=list)),
                ("withdrawn", models.JSONField(default=list)),
                ("reference", models.CharField(blank=True, max_length=300)),
                ("effective_at", models.DateTimeField()),
                (
                    "author",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="tenants.member"
                    ),
                ),
                (
                    "organization",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="changes", to="tenants.organization"
                    ),
                ),
                (
                    "resource",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
                        to="tenants.resource",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["organization", "source", "version"], name="knowledge_c_organiz_d5ba56_idx")
                ],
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
        migrations.CreateModel(
            name="PersonRole",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("entity", models.CharField(max_length=32)),
                ("is_approver", models.BooleanField(default=False, help_text="May approve decisions in any scope.")),
                (
                    "member",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="tenants.member"
                    ),
                ),
                (
                    "organization",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="person_roles",
                        to="tenants.organization",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("organization", "entity"), name="one_person_role")],
            },
        ),
    ]

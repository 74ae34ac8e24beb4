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
            name="Answer",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "uid",
                    models.CharField(
                        default=infra.ids.new_id, editable=False, max_length=32, unique=True, verbose_name="id"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("question", models.TextField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("answered", "Answered"),
                            ("not_found", "Not Found"),
                            ("conflict", "Conflict"),
                            ("ambiguous", "Ambiguous"),
                            ("withdrawn", "Withdrawn"),
                            ("running", "Running"),
                            ("cancelled", "Cancelled"),
                        ],
                        max_length=12,
                    ),
                ),
                ("text", models.TextField()),
                ("planner", models.CharField(max_length=200)),
                ("entities", models.JSONField(default=list)),
                ("citations", models.JSONField(default=list)),
                ("notices", models.JSONField(default=list)),
                ("focus", models.JSONField(default=dict)),
                ("trace", models.JSONField(default=list)),
                ("as_of", models.DateTimeField(null=True)),
                ("corrections", models.JSONField(default=list)),
                ("topics", models.JSONField(default=list)),
                (
                    "key",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tenants.apikey"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="AnswerSource",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField(db_index=True)),
                (
                    "answer",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="sources", to="agents.answer"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Approval",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "uid",
                    models.CharField(
                        default=infra.ids.new_id, editable=False, max_length=32, unique=True, verbose_name="id"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("tool", models.CharField(max_length=200)),
                ("tool_version", models.CharField(max_length=60)),
                ("account", models.CharField(max_length=200)),
                ("arguments", models.JSONField()),
                ("reason", models.TextField(blank=True)),
                ("grounds", models.JSONField(default=list)),
                ("sources", models.JSONField(default=list)),
                ("basis", models.JSONField(default=dict, null=True)),
                ("via", models.JSONField(default=list)),
                ("run", models.CharField(blank=True, max_length=32)),
                ("expires_at", models.DateTimeField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("approved", "Approved"),
                            ("executing", "Executing"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("outcome_unknown", "Outcome Unknown"),
                            ("rejected", "Rejected"),
                            ("expired", "Expired"),
                            ("stale", "Stale"),
                        ],
                        default="pending",
                        max_length=16,
                    ),
                ),
                ("decided_at", models.DateTimeField(null=True)),
                ("outcome", models.TextField(blank=True)),
                (
                    "decided_by",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="tenants.member"
                    ),
                ),
                (
                    "organization",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="approvals", to="tenants.organization"
                    ),
                ),
                (
                    "replaces",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="agents.approval"
                    ),
                ),
                (
                    "requester",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tenants.member"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Conversation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "uid",
                    models.CharField(
                        default=infra.ids.new_id, editable=False, max_length=32, unique=True, verbose_name="id"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("title", models.CharField(max_length=120)),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="conversations", to="tenants.member"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="answer",
            name="conversation",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="answers", to="agents.conversation"
            ),
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "uid",
                    models.CharField(
                        default=infra.ids.new_id, editable=False, max_length=32, unique=True, verbose_name="id"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("change", models.CharField(max_length=32)),
                ("is_advance", models.BooleanField(default=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("correction", "Correction"),
                            ("plan", "Plan"),
                            ("case", "Case"),
                            ("task", "Task"),
                            ("change", "Change"),
                        ],
                        max_length=12,
                    ),
                ),
                ("paragraphs", models.JSONField()),
                ("read_at", models.DateTimeField(null=True)),
                ("mailed_at", models.DateTimeField(null=True)),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="notices", to="tenants.member"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Retraction",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("paragraph", models.JSONField()),
                ("topics", models.JSONField()),
                ("is_delivered", models.BooleanField(default=False)),
                (
                    "answer",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="retractions", to="agents.answer"
                    ),
                ),
                (
                    "notice",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="retractions", to="agents.notice"
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="notice",
            constraint=models.UniqueConstraint(fields=("member", "change", "is_advance"), name="one_notice"),
        ),
        migrations.AddConstraint(
            model_name="retraction",
            constraint=models.UniqueConstraint(fields=("notice", "answer"), name="one_retraction"),
        ),
    ]

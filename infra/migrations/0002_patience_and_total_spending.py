from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("infra", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="TotalSpending",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("month", models.DateField(unique=True)),
                ("microdollars", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.AddField(
            model_name="job",
            name="patience_left",
            field=models.FloatField(default=1, help_text="The share that waiting has not used up. At 0 it is parked."),
        ),
    ]

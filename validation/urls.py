from django.urls import path

from cohorts.views.start import start_patterns
from validation import views

app_name = "validation"
urlpatterns = [
    path("sample-size/", views.plan_sample_size, name="sample_size"),
    *start_patterns(app_name),
]

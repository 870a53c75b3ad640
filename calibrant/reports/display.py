"""The report that stands for a result, a bundle or a model when Python is asked to show it."""

from calibrant.analyses.disclosure.bundle import Bundle
from calibrant.analyses.results import Analysed
from calibrant.equations import Model
from calibrant.reports import bundle
from calibrant.reports.building import build_report
from calibrant.reports.models.summary import model_report
from calibrant.reports.structure import Report

Subject = Analysed | Bundle | Model


def report_of(subject: Subject) -> Report:
    if isinstance(subject, Model):
        return model_report(subject)
    return bundle.report(subject) if isinstance(subject, Bundle) else build_report(subject)

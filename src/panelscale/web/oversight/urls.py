from django.urls import path

from panelscale.web.oversight import consensus, progress, report

urlpatterns = [
    path("progress", progress.page, name="progress"),
    path("progress/<int:rater>", progress.exclude, name="exclude_rater"),
    path("consensus", consensus.queue, name="consensus"),
    path("consensus/<int:number>/<int:case>", consensus.case, name="settle"),
    path("report", report.page, name="report"),
    path("report/view", report.fetch, name="report_view"),
    path("report/report.html", report.fetch, {"name": "report.html"}, name="report_file"),
    path("report/manuscript.docx", report.fetch, {"name": "manuscript.docx"}),
    path("report/results.zip", report.fetch, {"name": "results.zip"}, name="report_zip"),
]

from django.urls import include, path

from panelscale.web.organiser import cases, downloads, overview, preview, questions, raters, sheet

preview_paths = [
    path("", preview.page),
    path("next", preview.next_items),
    path("answer", preview.answer),
    path("undo", preview.undo),
    path("items/<int:position>-<int:left>-<int:right>/<slug:place>/<slug:form>", preview.picture),
    path("examples/<int:question>/<int:grade>", preview.example),
]
urlpatterns = [
    path("", overview.page, name="organise"),
    path("leave", overview.leave),
    path("open", overview.open_study),
    path("close", overview.close_study),
    path("reopen", overview.reopen_study),
    path("questions", questions.page),
    path("questions/template", questions.use_template),
    path("questions/about", questions.about),
    path("questions/arrange", questions.arrange),
    path("questions/new/<slug:kind>", questions.add),
    path("questions/<int:number>", questions.edit),
    path("cases", cases.page),
    path("cases/job", cases.job),
    path("cases/uploads", cases.begin),
    path("cases/uploads/<slug:upload>/file", cases.add_file),
    path("cases/uploads/<slug:upload>/table", cases.add_table),
    path("cases/uploads/<slug:upload>/import", cases.import_upload),
    path("cases/uploads/<slug:upload>/cancel", cases.cancel),
    path("pictures", sheet.page),
    path("pictures/change", sheet.change),
    path("pictures/<int:case>/<slug:form>", sheet.picture),
    path("preview/<int:number>/", include(preview_paths)),
    path("raters", raters.page),
    path("raters/invite", raters.invite),
    path("raters/renew", raters.renew),
    path("raters/revoke", raters.revoke),
    path("downloads", downloads.page),
    path("downloads/answers.zip", downloads.answers),
    path("downloads/case-key.csv", downloads.case_key),
    path("downloads/backup", downloads.backup),
]

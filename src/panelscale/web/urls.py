from django.urls import include, path

from panelscale.web import access, demo, rater

rater_paths = [
    path("", rater.page, name="rate"),
    path("next", rater.next_items),
    path("answer", rater.answer),
    path("undo", rater.undo),
    path("items/<slug:item>/<int:view>/<slug:form>", rater.picture),
    path("examples/<int:question>/<int:grade>", rater.example),
    path("report", demo.report),
]
organiser_paths = [
    path("", include("panelscale.web.oversight.urls")),
    path("", include("panelscale.web.organiser.urls")),
]
urlpatterns = [
    path("", access.front_door),
    path("join", access.join, name="join"),
    path("rate/<slug:key>/", include(rater_paths)),
    path("organise/<slug:key>/", include(organiser_paths)),
]

from django.urls import path

from webapp.people import views

urlpatterns = [
    path("", views.people, name="people"),
    path("add/", views.add_person, name="add-person"),
    path("groups/", views.groups, name="groups"),
    path("<uuid:person_id>/access/", views.edit_access, name="edit-access"),
    path("<uuid:person_id>/", views.person, name="person"),
    path("<uuid:person_id>/consent/", views.record_consent, name="record-consent"),
    path("<uuid:person_id>/erase/", views.erase_person, name="erase-person"),
]

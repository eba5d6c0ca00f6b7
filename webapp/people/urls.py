from django.urls import path

from webapp.people import views

urlpatterns = [
    path("", views.people, name="people"),
    path("add/", views.add_person, name="add-person"),
    path("import/", views.import_file, name="import-people"),
    path("groups/", views.groups, name="groups"),
    path("groups/<int:group_id>/remove/", views.remove_group, name="remove-group"),
    path("<uuid:person_id>/", views.person, name="person"),
    path("<uuid:person_id>/name/", views.rename, name="rename-person"),
    path("<uuid:person_id>/access/", views.edit_access, name="edit-access"),
    path("<uuid:person_id>/consent/", views.record_consent, name="record-consent"),
    path("<uuid:person_id>/reset-tries/", views.reset_tries, name="reset-tries"),
    path("<uuid:person_id>/export/", views.export, name="export-person"),
    path("<uuid:person_id>/erase/", views.erase_person, name="erase-person"),
]

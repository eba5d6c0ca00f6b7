from allauth.account import views as allauth
from django.urls import path

from webapp.accounts import views

# allauth's other pages need e-mail or let strangers sign up, so they get no address.
urlpatterns = [
    path("sign-in/", allauth.login, name="account_login"),
    path("sign-in/<int:staff_id>/<token>/", views.sign_in_by_link, name="sign-in-link"),
    path("sign-out/", allauth.logout, name="account_logout"),
    path("switched-off/", allauth.account_inactive, name="account_inactive"),
    path("password/", allauth.password_change, name="account_change_password"),
    path("password/set/", allauth.password_set, name="account_set_password"),
    path("set-up/<token>/", views.set_up, name="set-up"),
    path("staff/", views.staff_list, name="staff"),
    path("staff/<int:staff_id>/", views.edit_staff, name="edit-staff"),
    path("api-keys/", views.api_keys, name="api-keys"),
    path("api-keys/<int:key_id>/revoke/", views.revoke_api_key, name="revoke-api-key"),
]

from allauth.account import views as allauth
from allauth.mfa.base import views as second_factor
from allauth.mfa.totp import views as totp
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
    path("account/", second_factor.index, name="mfa_index"),
    path("account/confirm/", allauth.reauthenticate, name="account_reauthenticate"),
    path("account/confirm/code/", second_factor.reauthenticate, name="mfa_reauthenticate"),
    path("account/second-factor/on/", totp.activate_totp, name="mfa_activate_totp"),
    path("account/second-factor/off/", totp.deactivate_totp, name="mfa_deactivate_totp"),
    path("sign-in/code/", second_factor.authenticate, name="mfa_authenticate"),
    path("settings/staff/", views.staff_list, name="staff"),
    path("settings/staff/<int:staff_id>/", views.edit_staff, name="edit-staff"),
    path("settings/staff/<int:staff_id>/reset/", views.reset_staff, name="reset-staff"),
    path("settings/api-keys/", views.api_keys, name="api-keys"),
    path("settings/api-keys/<int:key_id>/revoke/", views.revoke_api_key, name="revoke-api-key"),
    path("api/docs/", views.api_docs, name="api-docs"),
]

"""Logging in, one's own account, users, members and API hosts."""

import re

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from evalign.accounts import api_hosts, logins, users
from evalign.core.inputs import Id
from evalign.studio.access import InPerson, InstanceAdmin, Public, SignedIn, Viewer
from evalign.studio.actors import needs_login
from evalign.studio.rendering import render
from evalign.studio.routing import Work, page_router
from evalign.studio.services import projects

router = page_router()

# Browsers read //host and /\host as another site, and skip tabs and line breaks.
_OWN_PATH = re.compile(r"/(?![/\\])[!-z|~]*")


@router.get("/login")
def login_page(actor: Public, request: Request) -> Response:
    if actor.known_by == "nothing":
        return render(request, "login.html", has_users=needs_login(request))
    wanted = request.query_params.get("next", "")
    return RedirectResponse(wanted if _OWN_PATH.fullmatch(wanted) else "/", 303)


@router.get("/account")
def account_page(actor: InPerson, work: Work, request: Request) -> Response:
    visible = {
        each.id: each.name for each in projects.list_projects(work) if actor.can_view(each.id)
    }
    own = logins.list_tokens(work.store, actor.user_id)
    return render(request, "account.html", tokens=own, projects=visible)


@router.get("/users")
def user_list(actor: InstanceAdmin, work: Work, request: Request) -> Response:
    return render(request, "users.html", users=users.list_users(work.store))


@router.get("/projects/{project_id}/members")
def member_list(actor: Viewer, work: Work, request: Request, project_id: Id) -> Response:
    return render(
        request,
        "members.html",
        project=projects.get_project(work, project_id),
        members=users.list_members(work.store, project_id),
    )


@router.get("/hosts")
def host_list(actor: SignedIn, work: Work, request: Request) -> Response:
    return render(request, "hosts.html", hosts=api_hosts.list_hosts(work.store))

from functools import partial

from starlette.routing import Route

from memhold.server.pages import links, operator, sign_in
from memhold.server.pages.bounded_executor import BoundedExecutor
from memhold.server.pages.route import page
from memhold.server.pages.templating import serve_static
from memhold.server.runtime import Runtime


def routes(runtime: Runtime) -> list[Route]:
    executor = BoundedExecutor("sign-in", threads=4)
    form = partial(page, runtime, methods=("GET", "POST"), public=True, signs_in=True)
    return [
        Route("/static/{name:path}", serve_static),
        form("/sign-in", partial(sign_in.password_step, executor), leaves=True),
        form("/sign-in/code", sign_in.code_step, leaves=True),
        form("/sign-out", partial(sign_in.sign_out, executor), methods=("POST",), leaves=True, signs_in=False),
        form("/invitation/{token}", partial(links.choose_password, executor)),
        form("/reset/{token}", partial(links.choose_password, executor)),
        form("/operator", operator.show, methods=("GET",)),
        form("/operator/sign-in", operator.sign_in, methods=("POST",)),
        form("/operator/sign-out", operator.sign_out, methods=("POST",)),
    ]

import pytest

from servers.common.text.library_frames import is_library_frame, package_name, path_in_python_package
from servers.common.text.schema import Frame
from servers.common.text.signature import signature
from servers.common.text.traces import parse_errors

GEMS = "/usr/local/bundle/gems"


@pytest.mark.parametrize(
    ("file", "function"),
    [
        ("/srv/venv/lib/python3.12/site-packages/django/db/utils.py", "__exit__"),
        ("C:\\Python312\\Lib\\json\\decoder.py", "decode"),
        ("<frozen importlib._bootstrap>", "_find_and_load"),
        ("/app/node_modules/@sentry/node/cjs/index.js", "wrap"),
        ("node:internal/process/task_queues", "processTicksAndRejections"),
        (f"{GEMS}/activerecord-7.1.3/lib/active_record/core.rb", "find"),
        ("/usr/local/bundle/bundler/gems/rails-a1b2c3d4e5f6/activerecord/lib/active_record/core.rb", "find"),
        ("activerecord (7.1.3) lib/active_record/core.rb", "find"),
        ("/usr/lib/ruby/3.2.0/net/http.rb", "connect"),
        ("/root/go/pkg/mod/github.com/gin-gonic/gin@v1.9.1/context.go", "gin.(*Context).Next"),
        ("github.com/jackc/pgx/v5@v5.5.0/conn.go", "pgx.(*Conn).Query"),
        ("/usr/local/go/src/net/http/server.go", "net/http.(*conn).serve"),
        ("/var/www/vendor/autoload.php", "require"),
        ("/root/.cargo/registry/src/index/tokio-1.35.0/src/runtime/park.rs", "tokio::runtime::park"),
        ("option.rs", "core::option::expect_failed"),
        ("Loader.java", "org.hibernate.loader.Loader.list"),
        ("", "Microsoft.AspNetCore.Routing.EndpointMiddleware.Invoke"),
    ],
)
def test_a_library_frame(file, function):
    assert is_library_frame(Frame(file=file, function=function))


@pytest.mark.parametrize(
    ("file", "function"),
    [
        ("/app/app/controllers/gems_controller.rb", "show"),
        ("/app/app/views/gems/show.html.erb", "render"),
        ("/srv/shop/vendors/payout.py", "pay"),
        ("/srv/shop/lib/python_export.py", "run"),
        ("/build/internal/cart/cart.go", "shop/internal/cart.Total"),
        ("Cart.java", "com.shop.Cart.total"),
        ("Status.cs", "SystemStatus.Check"),
    ],
)
def test_an_application_frame(file, function):
    assert not is_library_frame(Frame(file=file, function=function))


def test_an_installed_file_says_which_package_it_is_in():
    assert path_in_python_package("venv/lib/python3.12/site-packages/django/db/utils.py") == "django/db/utils.py"
    assert package_name(f"{GEMS}/aws-sdk-s3-1.143.0/lib/aws-sdk-s3/client.rb") == "aws-sdk-s3"
    assert package_name("go/pkg/mod/github.com/jackc/pgx/v5@v5.5.0/conn.go") == "pgx"
    assert package_name("app/models/order.rb") is None


@pytest.mark.parametrize("gem", [f"{GEMS}/activerecord-7.1.3/", "activerecord (7.1.3) "])
def test_unrelated_rails_errors_share_no_signature(gem):
    def signature_of(model, controller):
        trace = (
            f"ActiveRecord::RecordNotFound (Couldn't find {model}):\n"
            f"{gem}lib/active_record/core.rb:253:in `find'\n"
            f"app/controllers/{controller}_controller.rb:12:in `show'\n"
        )
        return set(signature(parse_errors(trace), []))

    order = signature_of("Order", "orders")
    assert not order & signature_of("User", "users")
    assert order & signature_of("Cart", "orders") == {"§ ActiveRecord::RecordNotFound orders_controller.rb show"}

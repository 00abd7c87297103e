import subprocess
import sys
from pathlib import Path

import httpx

CALL = """
import sys
from oncegate_client import Client
answer = Client(*sys.argv[1:]).open_run(request_id="wheel").call("find_order", {"orderId": 42})
print(answer.status, answer.result["status"])
"""


def test_the_wheel_installs_into_a_clean_environment_and_calls_the_shop(shop, tmp_path):
    def run(*command, cwd=tmp_path):
        return subprocess.check_output(command, cwd=cwd, text=True)

    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=Path(__file__).parents[1])
    run(sys.executable, "-m", "venv", "clean")
    python = tmp_path / "clean/bin/python"
    run(python, "-m", "pip", "install", "--no-index", "--no-deps", *tmp_path.glob("oncegate_client-*.whl"))
    # No index is reached, so httpx and what it needs are linked in, and nothing else.
    (packages,) = tmp_path.glob("clean/lib/*/site-packages")
    for name in ("httpx", "httpcore", "h11", "anyio", "idna", "certifi", "typing_extensions.py"):
        (packages / name).symlink_to(Path(httpx.__file__).parents[1] / name)
    assert (packages / "oncegate_client/py.typed").exists()
    assert run(python, "-c", CALL, shop.url, shop.token()) == "succeeded SHIPPED\n"

import pytest

from support.school import School


@pytest.fixture(scope="module")
def serve():
    """Starts sites that last as long as the module's tests, and are reached with no proxy."""
    schools = []

    def start(pages, tls=None):
        schools.append(School(pages, tls))
        return schools[-1]

    with pytest.MonkeyPatch.context() as patch:
        for name in ("http_proxy", "https_proxy", "no_proxy"):
            patch.delenv(name, raising=False)
            patch.delenv(name.upper(), raising=False)
        yield start
    for school in schools:
        school.shutdown()
        school.server_close()

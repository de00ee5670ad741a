from tests.soccer.scripted import install_server, install_team
from tests.support import external


def server_and_team(programs, folder):
    """The real ones, or scripted ones that are installed in `folder`."""
    if programs == "real":
        server = external("HARRAY_RCSSSERVER", "an installed rcssserver")
        return server, external("HARRAY_TEAM", "a built team's folder")
    return install_server(folder / "server"), install_team(folder / "team")

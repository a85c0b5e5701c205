"""What `cmake --install` and `cpack` make of the build tree that holds the program."""

import os
import pty
import re
import select
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT, Program

# Stands for a later recon_mpi, with a command and options that nothing has heard of.
LATER_PROGRAM = r"""#!/bin/sh
echo "Usage:"
[ "$1" = polish ] || echo "  recon_mpi INPUT [options]    a volume"
echo "  recon_mpi polish VOLUME... [options] make it shine"
echo
echo "Shine:"
[ "$1" = polish ] && echo "  --wax hard|soft       .starts like a request, with a \\ in it"
echo "  --[no-]cloth          rub"
"""


def output_of(*words, **how):
    done = subprocess.run(
        [str(word) for word in words], capture_output=True, text=True, timeout=300, **how
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def need(*tools):
    for tool in tools:
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def build(program_path):
    folder = Path(program_path).parent
    cache = folder / "CMakeCache.txt"
    if not cache.exists() or f"CMAKE_CACHEFILE_DIR:INTERNAL={folder}\n" not in cache.read_text():
        pytest.skip("there is no build tree beside the program")
    need("cmake")
    return folder


@pytest.fixture(scope="module")
def prefix(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("install") / "a prefix"
    output_of("cmake", "--install", build, "--prefix", folder)
    return folder


@pytest.fixture
def later_program(tmp_path):
    path = tmp_path / "later/recon_mpi"
    path.parent.mkdir()
    path.write_text(LATER_PROGRAM)
    path.chmod(0o755)
    return path


def assert_works(path, program):
    installed = Program(str(path), program.backend, program.folder)
    installed.run("phantom", "scan.h5", "--size", 32)
    volume = installed.reconstruct("scan.h5", ranks=2).volume
    assert volume.any()
    assert (volume == program.reconstruct("scan.h5", ranks=2).volume).all()


def test_installed_program_works(prefix, program):
    assert_works(prefix / "bin/recon_mpi", program)


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors_of(page):
    """The names that GitHub gives to the page's headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def assert_links_hold(readme, manual):
    """Each link leads to a file and a heading, and each page and picture has a link to it."""
    reached = set()
    for page in [readme, *manual.glob("*.md")]:
        for name, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]+))?\)", prose_of(page)):
            target = (page.parent / name if name else page).resolve()
            link = f"{page.name} links to {name}#{anchor}"
            assert target.exists(), link
            assert not anchor or anchor in anchors_of(target), link
            reached.add(target)
    shipped = {path.resolve() for path in manual.rglob("*") if path.suffix in (".md", ".png")}
    assert shipped
    assert shipped <= reached


def test_links_of_the_manual_hold():
    assert_links_hold(ROOT / "README.md", ROOT / "share/doc")


def test_data_are_installed_and_the_manual_links_to_them(prefix):
    data = prefix / "share/recon_mpi"
    wanted = {"example.ini", "scanners/rofex3.ini", "doc/usage.md", "jobs/array.sbatch"}
    assert wanted <= files_in(data)
    assert_links_hold(data / "README.md", data / "doc")


def test_package_holds_the_installation_and_names_its_dependencies(build, prefix, program):
    need("cpack", "dpkg-deb", "dpkg-shlibdeps", "file")
    folder = program.folder
    # With its own generator, cpack would first rebuild the program under the other tests.
    options = ("-B", folder, "-D", "CPACK_CMAKE_GENERATOR=Ninja")
    output_of("cpack", "--config", build / "CPackConfig.cmake", *options, cwd=folder)
    (package,) = folder.glob("recon-mpi_*.deb")
    depends = output_of("dpkg-deb", "--field", package, "Depends")
    assert "openmpi-bin" in depends
    assert "libc6" in depends
    output_of("dpkg-deb", "--extract", package, folder / "root")
    assert files_in(folder / "root/usr") == files_in(prefix)
    assert_works(folder / "root/usr/bin/recon_mpi", program)


def rendered(page):
    need("man")
    done = subprocess.run(
        ["man", "--warnings=w", "--local-file", page],
        env={**os.environ, "MANWIDTH": "200", "LC_ALL": "C"},
        capture_output=True,
        text=True,
        check=True,
    )
    if "RECON_MPI(1)" not in done.stdout and "minimized" in done.stdout:
        pytest.skip("man is only a stub here")
    assert done.stderr == ""
    return " ".join(done.stdout.split())


def test_man_page_has_every_command_and_option(prefix, program):
    page = rendered(prefix / "share/man/man1/recon_mpi.1")
    usage = program.run("--help").stdout.split("\n\n")[0]
    commands = re.findall(r"^  recon_mpi ([a-z]\S*)", usage, re.MULTILINE)
    assert "phantom" in commands
    for command in [(), *zip(commands)]:
        text = program.run(*command, "--help").stdout
        options = re.findall(r"^  -.*(?:\n   .*)*", text, re.MULTILINE)
        assert options
        for option in options:
            assert " ".join(option.split()) in page
    for command in commands:
        assert f"{command.upper()} recon_mpi {command} " in page
    assert "EXIT STATUS 0 the output is complete" in page


def test_man_page_follows_the_program(later_program, tmp_path):
    output_of(ROOT / "share/package/man-page", later_program, tmp_path / "page.1")
    page = rendered(tmp_path / "page.1")
    assert "POLISH recon_mpi polish VOLUME... [options] Make it shine." in page
    assert "--wax hard|soft .starts like a request, with a \\ in it" in page


def after_tab(prefix, programs, folder, line):
    """Types the line and a tab into an interactive bash, and gives what the line then is."""
    terminal, inside = pty.openpty()
    setup = folder / ".bashrc"
    setup.write_text(
        f"source '{prefix}/share/bash-completion/completions/recon_mpi'\n"
        """bind -x '"\\C-t": printf "<<%s>>" "$READLINE_LINE"'; PS1='ready '\n"""
    )
    with subprocess.Popen(
        ["bash", "--rcfile", setup, "-i"],
        cwd=folder,
        # PMIX_RANK is set in a shell that srun started.
        env={"PATH": f"{programs}:{os.environ['PATH']}", "HOME": folder, "PMIX_RANK": "0"}
        | {"LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", "/none"), "TERM": "dumb"},
        stdin=inside,
        stdout=inside,
        stderr=inside,
        start_new_session=True,
    ) as shell:

        def read_until(pattern):
            text = ""
            while not (found := re.search(pattern, text)):
                assert select.select([terminal], [], [], 60)[0], text
                text += os.read(terminal, 4096).decode()
            return found

        try:
            read_until("ready ")
            os.write(terminal, f"{line}\t\x14".encode())
            return read_until("<<(.*)>>")[1]
        finally:
            shell.kill()
            os.close(terminal)
            os.close(inside)


@pytest.mark.parametrize(
    ("typed", "added"),
    [
        ("pha", "ntom "),
        ("my", "\\ scan.h5 "),
        ("ph", ""),  # A command and a folder both fit.
        ("phot", "os/"),
        ("info my", "\\ scan.h5 "),
        ("x.h5 --filt", "er "),
        ("x.h5 --filter par", "zen "),
        ("x.h5 --filter=par", "zen "),
        ("x.h5 --center ", "auto "),
        ("x.h5 --threads my", ""),
        ("x.h5 --rings my", "\\ scan.h5 "),
        ("x.h5 -o my", "\\ scan.h5 "),
        ("x.h5 --scratch ", "photos/"),
        ("x.h5 --no-prev", "iew "),
        ("x.h5 --no-overw", "rite "),
        ("x.h5 --photo", ""),
        ("phantom --photo", "ns "),
        ("phantom --particles --bo", "x "),
    ],
)
def test_completion(prefix, tmp_path, typed, added):
    (tmp_path / "my scan.h5").touch()
    (tmp_path / "photos").mkdir()
    line = f"recon_mpi {typed}"
    assert after_tab(prefix, prefix / "bin", tmp_path, line) == line + added


@pytest.mark.parametrize(
    ("line", "added"), [("recon_mpi pol", "ish "), ("~/later/recon_mpi polish --wax s", "oft ")]
)
def test_completion_follows_the_program(prefix, later_program, tmp_path, line, added):
    assert after_tab(prefix, later_program.parent, tmp_path, line) == line + added

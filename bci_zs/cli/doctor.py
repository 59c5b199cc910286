"""`bci-zs doctor`."""

from typer import Exit, echo


def doctor() -> None:
    """Check this installation and name each fix. Nothing is sent on the network."""
    import platform
    from importlib.metadata import version

    from calibration.checkup import CHECKS, run_check

    echo(f"bci-zs {version('bci-zs')}, Python {platform.python_version()}, {platform.platform()}")
    verdicts = []
    for name, check in CHECKS.items():
        verdict, text = run_check(check)
        echo(f"{verdict:<8} {name:<12} {text}")
        verdicts.append(verdict)
    if "problem" in verdicts:
        raise Exit(1)

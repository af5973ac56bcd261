import subprocess


def run(*command, cwd, env=None):
    """The command's output. If it fails, so does the test, with all that it printed."""
    result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, f"{command} failed:\n{result.stdout}\n{result.stderr}"
    return result.stdout

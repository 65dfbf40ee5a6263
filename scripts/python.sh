# shellcheck shell=bash
# Installs the Python packages of the tests and linters in build/venv, and puts it first on PATH.
# Other scripts source this, after packages.sh.

install_packages python3 python3-venv
[[ -x build/venv/bin/pip ]] || python3 -m venv build/venv
export PATH=$PWD/build/venv/bin:$PATH
if ! cmp --silent pyproject.toml build/venv/pyproject.toml; then
  pip install --quiet --upgrade pip >&2 # for --group
  pip install --quiet --group dev >&2
  cp pyproject.toml build/venv
fi

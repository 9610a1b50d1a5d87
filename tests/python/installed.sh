#!/usr/bin/env bash
# The command that pip installs, and what `doctor` says of Python. A wheel would take a whole build, so this lays out
# the files of this build as a wheel has them.
source "$ROOT/tests/python/lib.sh"

mkdir site tools
cp -r "$ROOT/fuzz/python/lanefuzz" site
cmake --install "$(dirname "$(realpath "$LANEFUZZ")")/.." --prefix site/lanefuzz/installation >/dev/null
program=$PWD/site/lanefuzz/installation/bin/lanefuzz
for tool in afl-fuzz gcc as ld file; do
    ! command -v $tool >/dev/null || ln -s "$(command -v $tool)" tools
done
"$PYTHON" -m venv --without-pip bare

# installed PYTHON ARGUMENT...: pip's command in that environment, on a machine without nvcc.
installed() {
    env -u LANEFUZZ_PYTHON PATH="$PWD/tools" PYTHONPATH="$PWD/site" ${chosen:+"LANEFUZZ_PYTHON=$chosen"} \
        "$1" -c 'from lanefuzz._command import main; main()' "${@:2}"
}

chosen=$PYTHON run 0 installed bare/bin/python doctor
says '^absent +nvcc'
says '^ok +PyTorch'
says '^ok +Python target'

run 2 installed bare/bin/python doctor
says "^PROBLEM PyTorch .*/bare/bin/python -m pip install"

# Without PyTorch, or without any Python, C targets are still fine.
run 0 env LANEFUZZ_PYTHON="$PWD/bare/bin/python" "$LANEFUZZ" doctor
says '^absent +PyTorch'
run 2 env -u LANEFUZZ_PYTHON PATH="$PWD/tools" "$program" doctor
says '^PROBLEM nvcc'
says '^absent +Python .*LANEFUZZ_PYTHON'

mkdir site/torch site/triton
touch site/{torch,triton}/__init__.py
printf '__version__ = "2.11.0+cpu"\ncuda = None\n' >site/torch/version.py
rm tools/gcc
run 2 installed bare/bin/python doctor
says '^PROBLEM PyTorch .*built without CUDA.*pip install'
rm -r site/torch
CC='' chosen=$PYTHON run 2 installed bare/bin/python doctor
says '^PROBLEM C compiler .*apt-get install gcc'

# As on a machine that lacks a library.
sed -i 's/libjansson\.so/libjanssoX.so/' "$program"
run 2 installed bare/bin/python --version
says 'libjanssoX'
says 'apt-get install .*libjansson4'

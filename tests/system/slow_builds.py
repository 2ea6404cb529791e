"""A real C project whose compiler is made slow by sleeping, so that a build outlasts a short cap on any machine."""

import os
import shutil

from compile_jobs import write_files

MAKE = 'make -s -j"$WEFT_PARALLEL" -C "$WEFT_JOB_DIR" -f "$PWD/Makefile" VPATH="$PWD"'
PROGRAM = '"$WEFT_JOB_DIR/app"'


class SlowBuild:
    """Each file says how long its compile takes. `finished` lists the compiles that came to their end."""

    def __init__(self, folder):
        self.ledger = folder / "finished"
        self.ledger.touch()
        compiler = f"""
            #!/bin/sh
            for word; do case $word in -E) source=; break ;; *.c) source=$word ;; esac; done
            [ -z "$source" ] || sleep "$(sed -n 's,^// ,,p' "$source")"
            {shutil.which("gcc", path=os.defpath)} "$@" || exit
            [ -z "$source" ] || echo "${{source##*/}} ${{WEFT_HELPER:-0}}" >> {self.ledger}
            """
        write_files(folder / "slow", {"gcc": compiler})
        self.path = folder / "slow"

    def write(self, source, seconds, version=0):
        """Returns what the program prints."""
        names = [f"part{number}" for number in range(len(seconds))]
        files = {
            f"{name}.c": f"// {time}\nint {name}(void) {{ return {number + version}; }}\n"
            for number, (name, time) in enumerate(zip(names, seconds, strict=True))
        }
        files["main.c"] = "// 0\n#include <stdio.h>\n" + "".join(f"int {name}(void);\n" for name in names)
        files["main.c"] += f'int main(void) {{ printf("sum %d\\n", {" + ".join(f"{name}()" for name in names)}); }}\n'
        objects = " ".join(f"{name}.o" for name in ["main", *names])
        files["Makefile"] = f"app: {objects}\n\tgcc $^ -o $@\n%.o: %.c\n\tgcc -c $< -o $@\n"
        write_files(source, files)
        return f"sum {sum(range(len(seconds))) + version * len(seconds)}"

    def finished(self, by_helpers=False):
        lines = [line.split() for line in self.ledger.read_text().splitlines()]
        return [name for name, helper in lines if helper == "1" or not by_helpers]

from dataclasses import dataclass

from fault_injectors import Fault


@dataclass
class MissingProgram(Fault):
    path: str

    def inject(self, undo):
        undo.add(self.node.run, ["mv", f"{self.path}.away", self.path])
        self.node.run(["mv", self.path, f"{self.path}.away"])

    def probe(self):
        return not self.node.succeeds(["test", "-x", self.path], user="alice")


def test_job_is_held_when_its_program_is_missing(pool):
    with pool.inject(MissingProgram(pool["ep1"], "/usr/bin/factor")):
        job = pool.submit(executable="/usr/bin/factor", arguments="42", transfer_executable=False)
        job.expect_held(code=6, subcode=2)

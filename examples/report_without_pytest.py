from harness import ExpectationFailed, Pool
from harness.evidence import Result, collect, open_folder, write_reports

with open_folder("out") as folder, Pool(htcondor="23.9") as pool:
    try:
        pool.submit(executable="/bin/false").expect_completed()
        result = Result("a job completes", "23.9", "passed")
    except ExpectationFailed as error:
        result = collect(pool, folder, Result("a job completes", "23.9", "failed", str(error)), error)
    write_reports(folder, [result], notes={"Set-up": ["The default pool"]})

"""The child process: one request on standard input, one answer on standard output.

All that reads a chart or its values runs here, under limits, so that a hostile one cannot hurt the hub.
"""

import base64
import sys
from pathlib import Path

import orjson

from pennant_common.kube.objects import Obj
from pennant_hub.helm import confinement, renderer
from pennant_hub.helm.command import OUT_OF_MEMORY
from pennant_hub.helm.model import MIB, OUTPUT_BYTES, HelmError, Input, Values
from pennant_hub.helm.pull import fetch


def _answer(task: str, request: Obj) -> Obj:
    if task == "fetch":
        return {"archive": base64.b64encode(fetch(**request)).decode()}
    confinement.isolate(Path(request["helm"]))
    archive = base64.b64decode(request["archive"])
    if task == "inspect":
        return renderer.inspect(archive)._asdict()
    given = Input(**request["input"])
    given = given._replace(values=[Values(*each) for each in given.values])
    return renderer.render(request["helm"], archive, given)._asdict()


def main(task: str) -> None:
    confinement.limit()
    try:
        said = orjson.dumps(_answer(task, orjson.loads(sys.stdin.buffer.read())), default=list)
        if len(said) > OUTPUT_BYTES:
            raise HelmError(f"its output is over the limit of {OUTPUT_BYTES // MIB} MiB")
    except HelmError as error:
        said = orjson.dumps({"error": str(error), "transient": error.transient})
    except OSError as error:
        said = orjson.dumps({"error": f"cannot run Helm: {error}", "transient": True})
    except MemoryError:
        said = orjson.dumps({"error": OUT_OF_MEMORY, "transient": False})
    except (RecursionError, TypeError, ValueError) as error:
        # Only the type is told, because the message may quote a secret.
        said = orjson.dumps({"error": f"it is malformed ({type(error).__name__})", "transient": False})
    sys.stdout.buffer.write(said)


if __name__ == "__main__":
    main(sys.argv[1])

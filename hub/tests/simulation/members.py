"""What a member does by itself: its agent applies the Work and reports, and its pods start."""

import orjson

from .world import WEB, timestamp


def step(world, name):
    """The member's next move, or the same world if it has none."""
    member = world.member(name)
    if member.silent or not member.work:
        return world
    told, runs = member.told, member.runs
    if told is None:
        return reported(world.with_member(name, runs=None, ready=0, old=0), name)
    if runs is None or told.template != runs.template:
        old = 0 if world.recreates else min(member.pods, told.replicas)
        return reported(world.with_member(name, runs=told, ready=0, old=old), name)
    if told != runs:
        ready = min(member.ready, told.replicas)
        return reported(
            world.with_member(name, runs=told, ready=ready, old=min(member.old, told.replicas - ready)), name
        )
    if world.starts(told.image) and not member.stuck:
        world = world.with_member(name, ready=told.replicas - member.unschedulable, old=0)
    return reported(world, name)


def reported(world, name):
    """The agent writes its status, if it has applied what the Work now says."""
    member = world.member(name)
    if member.silent or not member.work or member.runs != member.told:
        return world
    work = orjson.loads(member.work)
    generation, before = work["metadata"]["generation"], work.get("status", {})

    def condition(type_, holds):
        status = str(holds)
        last = next(
            (c for c in before.get("conditions", ()) if (c["type"], c["status"]) == (type_, status)), {}
        )
        since = last.get("lastTransitionTime", timestamp(world.now))
        return {
            "type": type_,
            "status": status,
            "observedGeneration": generation,
            "lastTransitionTime": since,
        }

    if "pennant.dev/withdraw" in work["metadata"]["annotations"]:
        work["status"] = {"conditions": [condition("Withdrawn", True)]}
    elif member.runs:
        work["status"] = {
            "conditions": [condition("Applied", True), condition("Available", member.is_settled)]
        }
        if not member.is_settled:
            last = before.get("conditions", [{}])[-1]
            was = last.get("observedGeneration") == generation and (
                last["status"] == "True" or before.get("wasAvailable")
            )
            work["status"] |= {"readyReplicas": {WEB: member.pods}, "wasAvailable": bool(was)}
    return world.with_member(name, work=orjson.dumps(work))

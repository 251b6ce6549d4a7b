"""The Python package's calls. It prints their names, and then times one order a line."""

import json
import sys
import time

import grpc
import reins

facts = json.loads(sys.argv[1])
sign_in = {"url": facts["url"], "key": facts["key"], "robot": facts["id"]}
robot = reins.connect(**sign_in)
answers = robot.observe([], ["answers"])
bare = grpc.insecure_channel(facts["echo"]["grpc"].removeprefix("http://"), [("grpc.max_receive_message_length", -1)])
echo = bare.unary_unary("/bench.Echo/Echo")
text = "x" * facts["size"]["publishBytes"]
picture = (facts["size"]["picture"]["width"], facts["size"]["picture"]["height"])
opened = []


def keep(handle):
    opened.append(handle)
    return handle


def close():
    opened.pop().close()


def next_message():
    robot.publish("ask", 1)
    return len(answers.get().values["answers"])


# By feature: the call that is timed, and what follows it. A call that fails raises.
CALLS = {
    "echo": (lambda order: len(echo(json.dumps(order).ljust(order["up"]).encode())), None),
    "sign in": (lambda: bool(keep(reins.connect(**sign_in))), close),
    "manifest": (lambda: sum(each.name.startswith("listed_") for each in robot.manifest().channels), None),
    "stop": (lambda: robot.stop() is None, None),
    "emergency stop": (lambda: robot.emergency_stop() is None, robot.reset_emergency_stop),
    "take control": (lambda: bool(keep(robot.take_control(blind=True))), close),
    "move": (lambda: robot.move(facts["moveMs"] / 1000, vx=0.1) or "move_done", None),
    "publish": (lambda: robot.publish("text", text), None),
    "first message": (lambda: len(keep(robot.observe([], ["kept"])).get().values["kept"]), close),
    "next message": (next_message, None),
    "snapshot": (lambda: keep(robot.observe(size=picture)).get().frames["front"].shape[1], close),
    "start episode": (lambda: bool(robot.start_episode("wait").id), robot.discard_episode),
}

print(json.dumps(list(CALLS)), flush=True)
for line in sys.stdin:
    feature, argument = json.loads(line)
    call, after = CALLS[feature]
    start = time.perf_counter()
    answer = call(argument) if argument else call()
    ms = 1000 * (time.perf_counter() - start)
    if after:
        after()
    print(json.dumps({"ms": ms, "answer": answer}), flush=True)

import { expect, test } from "@jest/globals";
import { checkedFix } from "../../../protocol/encodings/gps.ts";
import { Frames } from "./frames.ts";
import { standardEncoder, standardEncoding } from "./standard.ts";

const FIX = {
  status: { status: 0 },
  latitude: 52.5,
  longitude: 13.4,
  altitude: 40,
  position_covariance: [4, 0, 0, 0, 9, 0, 0, 0, 100],
  position_covariance_type: 2,
};

function sent(change) {
  const type = "sensor_msgs/msg/NavSatFix";
  const { encode } = standardEncoder(type, standardEncoding(type), (message) => message, new Frames());
  return JSON.parse(Buffer.from(encode({ ...FIX, ...change }, {})).toString());
}

test("a NavSatFix gives its position, and its accuracy where that is known", () => {
  expect(sent({})).toEqual({ latitude: 52.5, longitude: 13.4, altitudeM: 40, accuracyM: 3 });
  expect(sent({ position_covariance_type: 0, altitude: Number.NaN, longitude: 359 })).toEqual({
    latitude: 52.5,
    longitude: -1,
  });
});

test.each([
  { status: { status: -1 } },
  { status: { status: -2 } },
  { latitude: Number.NaN },
  { longitude: Number.POSITIVE_INFINITY },
  { latitude: 91 },
  { latitude: 0, longitude: 0 },
])("%j is no fix", (change) => expect(sent(change)).toBeNull());

test("a heading is brought into its range, and the equator is a place", () => {
  expect(checkedFix({ latitude: 0, longitude: 1, headingDeg: -90 })).toMatchObject({
    latitude: 0,
    headingDeg: 270,
  });
});

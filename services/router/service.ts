import { getOption } from "@bufbuild/protobuf";
import { permit } from "../../protocol/gen/reins/v1/permit_pb.ts";
import { methodName } from "../../protocol/permit/classify.ts";
import type { Service } from "../shared/service.ts";
import { SERVICES } from "../shared/service-names.ts";
import { API_SERVICES, apiMethods } from "./api/api.ts";
import { channelMethods } from "./channels/methods.ts";
import { MAP_FILE_PATH } from "./edge/map-file.ts";
import { episodeMethods } from "./episodes/methods.ts";
import { incidentMethods } from "./incidents/methods.ts";
import { videoMethods } from "./video/relay.ts";

export const routerService: Service<"router"> = (context) => ({
  ...channelMethods(context),
  ...apiMethods(context),
  ...videoMethods(context),
  ...incidentMethods(context),
  ...episodeMethods(context),
  getMapTiles() {
    const { file, url, attribution } = context.mapTiles;
    return { url: file ? MAP_FILE_PATH : url, attribution };
  },
  listRoutes: () => ({
    routes: [...Object.values(SERVICES), ...API_SERVICES]
      .flatMap((service) => service.methods)
      .map((method) => ({ method: methodName(method), permit: getOption(method, permit) })),
  }),
});

import { getOption } from "@bufbuild/protobuf";
import { permit } from "../../lib/gen/reins/v1/permit_pb.ts";
import { SERVICES, type Service } from "../../lib/hub/service.ts";
import { methodName } from "../../lib/permit/classify.ts";
import { API_SERVICES, apiMethods } from "./api/api.ts";
import { channelMethods } from "./channels/methods.ts";

export const routerService: Service<"router"> = (context) => ({
  ...channelMethods(context),
  ...apiMethods(context),
  listRoutes: () => ({
    routes: [...Object.values(SERVICES), ...API_SERVICES]
      .flatMap((service) => service.methods)
      .map((method) => ({ method: methodName(method), permit: getOption(method, permit) })),
  }),
});

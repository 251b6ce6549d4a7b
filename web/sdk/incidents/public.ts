export {
  type Incident,
  Incident_State as IncidentState,
  type IncidentMark,
  type IncidentsOffer,
  type ListIncidentsResponse as IncidentList,
} from "../../../protocol/gen/reins/v1/incident_pb.ts";
export type { DownloadOptions, DownloadProgress, Incidents } from "./incidents.ts";
export { type RecordedPicture, recordedPictureReader } from "./recorded-picture.ts";

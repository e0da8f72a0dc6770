/** @file Who keeps dead versions from being removed. */

/** @import {Report} from "./types.js" */

import { note, table } from "./widgets.js";
import { count, dotted, duration, words } from "./wording.js";

/** @type {(report: Report) => Element} */
export function horizonView({ horizon, horizon_measured }) {
  if (!horizon_measured) return note("The horizon was not measured.");
  if (horizon.length === 0) return note("Nothing holds the horizon.");
  const rows = horizon.map((holder) => [
    `${words(holder.kind)} ${holder.name ?? holder.pid ?? ""}`,
    dotted(holder.user, holder.application),
    holder.database,
    holder.state,
    holder.lasting ? "yes" : "no",
    duration(holder.seconds),
    count(holder.xid_age),
  ]);
  return table(["Holder", "Who", "Database", "State", "Lasting", "Open for", "XID age"], rows, { figures: 2 });
}

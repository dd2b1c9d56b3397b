// Shows the view that the address names, whenever it changes.

import { view, watch } from "./address.js";
import { showControls } from "./controls.js";
import { showDialog } from "./dialog.js";
import { byId, goTo } from "./dom.js";
import { showList } from "./list.js";
import { makeListing } from "./listing.js";
import { prepare } from "./runs.js";
import { showTables } from "./tables.js";

/** Keys that are already waiting go first, so that fast typing is drawn once. */
const afterKeys = () => new Promise((done) => setTimeout(done));

let listedView;
let making;
let pending = 0;

async function show() {
  document.body.ariaBusy = ++pending > 0;
  // Opening a sentence or ticking a row keeps the reader's place in the list.
  const wanted = JSON.stringify({ ...view, open: "", ticked: "" });
  const isNew = wanted !== listedView;
  if (isNew)
    [listedView, making] = [
      wanted,
      afterKeys().then(() => wanted === listedView && makeListing(view)),
    ];
  const mine = making;
  const listing = await mine;
  if (listing && mine === making) {
    if (isNew) {
      showControls(listing);
      showList(listing);
      prepare(listing.metric, listing.system);
    }
    await Promise.all([showTables(listing), showDialog(listing)]);
  }
  document.body.ariaBusy = --pending > 0;
}

await watch(show);
const isReload = performance.getEntriesByType("navigation")[0]?.type === "reload";
if (!isReload && !view.open && (view.q || view.edit || view.rows || view.against)) {
  goTo(byId("aligned").querySelector("h2"));
}

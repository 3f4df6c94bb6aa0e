// Detects that a widget's kernel is unreachable or gone.

/**
 * @typedef {{connect(slot: (sender: unknown, value: string) => void): void}} Signal
 * @typedef {{status: string, connectionStatus: string, isDisposed: boolean}
 *   & Record<"statusChanged" | "connectionStatusChanged" | "disposed", Signal>} Kernel
 */

const FINAL_STATUSES = ["dead", "terminating", "restarting", "autorestarting"];

/**
 * ipywidgets reports only a restart, so this also watches the front end's kernel connection.
 * @param {{comm_live: boolean, widget_manager: {kernel?: Kernel},
 *   on(names: string, callback: () => void): void}} model
 * @param {(connection: import("./types.js").Connection) => void} notify
 */
export function watchConnection(model, notify) {
  const { kernel } = model.widget_manager;
  let dead = false;
  let reported = "connected";
  function update() {
    dead ||=
      !model.comm_live || kernel?.isDisposed || FINAL_STATUSES.includes(kernel?.status ?? "");
    const reachable = !kernel || kernel.connectionStatus === "connected";
    const connection = dead ? "dead" : reachable ? "connected" : "reconnecting";
    if (connection === reported) return;
    reported = connection;
    notify(connection);
  }
  model.on("comm_live_update", update);
  model.on("comm:close", () => {
    dead = true;
    update();
  });
  for (const signal of [kernel?.statusChanged, kernel?.connectionStatusChanged, kernel?.disposed])
    signal?.connect(update);
  update();
}

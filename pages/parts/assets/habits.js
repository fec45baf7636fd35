// What people expect of any page, and Streamlit's own widgets do not do.
if (!window.drivelensHabits) {
  window.drivelensHabits = true;

  // One click is one step for Back. Streamlit changes the address twice when it changes screen or drops a tab.
  let acted = false;
  for (const kind of ["pointerdown", "click", "keydown", "input"]) addEventListener(kind, () => (acted = true), true);
  history.pushState = (...entry) => {
    History.prototype[acted ? "pushState" : "replaceState"].apply(history, entry);
    acted = false;
  };

  // The menu's link to the open screen leads back to its start. Streamlit would keep the address's open trip.
  addEventListener("click", (event) => {
    const link = event.target.closest?.("[data-testid=stSidebarNavLink][aria-current=page]");
    if (!link || !location.search) return;
    history.pushState({}, "", location.pathname);
    dispatchEvent(new PopStateEvent("popstate"));
  }, true);

  // Enter applies typed dates. Streamlit applies them when its calendar closes, which Escape does.
  addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !event.target.matches?.("[data-testid=stDateInput] [role=spinbutton]")) return;
    event.target.dispatchEvent(new KeyboardEvent("keydown", { key: "Escape", bubbles: true }));
  }, true);

  // Pausing a chart's animation is no error, but Plotly rejects its promise, with no reason and nothing to catch it.
  addEventListener("unhandledrejection", (event) => {
    if (event.reason === undefined && document.querySelector(".updatemenu-button")) event.preventDefault();
  });
}

import "./overlays.js";
import "./forms.js";
import "./column-form.js";
import "./picker.js";
import "./upload.js";
import "./account.js";
import "./roles.js";

if (document.getElementById("bench")) await import("./grid.js");
if (document.getElementById("review")) await import("./review.js");
document.documentElement.dataset.ready = "";

import { sendForms } from "./shared.js";

sendForms();

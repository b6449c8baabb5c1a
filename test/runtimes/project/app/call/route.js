import { application } from "../../application.js";

const handle = application(process.env.SETTINGS);

export const dynamic = "force-dynamic";
export { handle as GET, handle as POST };

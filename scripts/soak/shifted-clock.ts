// Preloaded into filewright, to move its clock by SOAK_DAYS.
const { now } = Date;
Date.now = (): number => now() + Number(process.env.SOAK_DAYS) * 86_400_000;

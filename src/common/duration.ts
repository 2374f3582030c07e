/** Milliseconds as hours, minutes and seconds, such as "1:05:09". */
export function formatDuration(ms: number): string {
    const seconds = Math.floor(ms / 1000);
    const twoDigits = (count: number): string => String(Math.floor(count) % 60).padStart(2, "0");
    return `${Math.floor(seconds / 3600)}:${twoDigits(seconds / 60)}:${twoDigits(seconds)}`;
}

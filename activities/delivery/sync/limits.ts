// How much a sync does at the same time. The client also bounds all requests to one member together.

/** The members that the first tries on a large fleet work on in one worker. */
export const MEMBERS_AT_ONCE = 128;

/** The objects that one delivery works on in one member. */
export const OBJECTS_AT_ONCE = 8;

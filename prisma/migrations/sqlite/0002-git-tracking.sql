-- AlterTable
ALTER TABLE "Change" ADD COLUMN "authors" TEXT;

-- CreateTable
CREATE TABLE "TrackedRef" (
    "stack" TEXT NOT NULL PRIMARY KEY,
    "settings" TEXT NOT NULL,
    "sealed" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "Proposal" (
    "changeId" TEXT NOT NULL PRIMARY KEY,
    "stack" TEXT NOT NULL,
    "commit" TEXT NOT NULL,
    "contents" TEXT NOT NULL,
    CONSTRAINT "Proposal_changeId_fkey" FOREIGN KEY ("changeId") REFERENCES "Change" ("id") ON DELETE RESTRICT ON UPDATE CASCADE
);

-- CreateIndex
CREATE INDEX "Proposal_stack_commit_idx" ON "Proposal"("stack", "commit");

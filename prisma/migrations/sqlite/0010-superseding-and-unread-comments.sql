-- AlterTable
ALTER TABLE "Change" ADD COLUMN "supersededById" TEXT;

-- CreateTable
CREATE TABLE "UnreadComments" (
    "userId" TEXT NOT NULL,
    "changeId" TEXT NOT NULL,
    "mentioned" BOOLEAN NOT NULL,
    "seq" INTEGER NOT NULL,

    PRIMARY KEY ("userId", "changeId"),
    CONSTRAINT "UnreadComments_changeId_fkey" FOREIGN KEY ("changeId") REFERENCES "Change" ("id") ON DELETE RESTRICT ON UPDATE CASCADE
);

-- CreateIndex
CREATE INDEX "Change_supersededById_idx" ON "Change"("supersededById");

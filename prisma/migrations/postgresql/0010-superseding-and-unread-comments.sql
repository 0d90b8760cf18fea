-- AlterTable
ALTER TABLE "Change" ADD COLUMN     "supersededById" TEXT COLLATE "C";

-- CreateTable
CREATE TABLE "UnreadComments" (
    "userId" TEXT COLLATE "C" NOT NULL,
    "changeId" TEXT COLLATE "C" NOT NULL,
    "mentioned" BOOLEAN NOT NULL,
    "seq" INTEGER NOT NULL,

    CONSTRAINT "UnreadComments_pkey" PRIMARY KEY ("userId","changeId")
);

-- CreateIndex
CREATE INDEX "Change_supersededById_idx" ON "Change"("supersededById");

-- AddForeignKey
ALTER TABLE "UnreadComments" ADD CONSTRAINT "UnreadComments_changeId_fkey" FOREIGN KEY ("changeId") REFERENCES "Change"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

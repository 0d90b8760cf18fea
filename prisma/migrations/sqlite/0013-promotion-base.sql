-- AlterTable
ALTER TABLE "StackRevision" ADD COLUMN "promoted" TEXT;
